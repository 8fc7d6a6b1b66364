// Loading the parser adds a twelfth to a command's start, and most never meet a comment. Only CommonJS loads on demand
// without a promise.
/** @returns {typeof import("@humanwhocodes/momoa")} */
exports.loadJsonParser = () => require("@humanwhocodes/momoa");
