export const FAULTS = {};
