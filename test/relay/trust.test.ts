import { describe, expect, test } from "bun:test";
import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Kvm } from "@nats-io/kv";
import { Objm } from "@nats-io/obj";
import { nkeys } from "@nats-io/transport-node";
import { newId } from "../../src/bus/mail/ids.ts";
import { newBus, run, scratch } from "../support/bus.ts";
import { introduce, NATS_SERVER, natsServer, newSite } from "./sites.ts";

const SECRET = "correct-horse-battery";

function letter(fields = {}, outer = {}) {
  const message = {
    ...{ id: newId(), kind: "announce", from: "api", to: { direct: "web@laptop" }, subject: "Hi", body: "" },
    ...{ in_reply_to: null, artifact: null, created_at: new Date().toISOString(), expires_at: null },
  };
  return { v: 1, for: "web", parts: [], message: { ...message, ...fields }, ...outer };
}

function post(server, from, ...letters) {
  return server.client(async (jsm) => {
    for (const each of letters)
      await jsm
        .jetstream()
        .publish(`agent-bus.shop.mail.laptop.${from}`, typeof each === "string" ? each : JSON.stringify(each));
  });
}

function everythingIn(folder) {
  const files = readdirSync(folder, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  return files.map(({ parentPath, name }) => readFileSync(join(parentPath, name), "utf8")).join();
}

function fileWith(text) {
  const path = join(scratch(), "file");
  writeFileSync(path, text);
  return path;
}

describe.if(!!NATS_SERVER)("what arrives from the network", () => {
  test("a letter that is not valid is set aside, and holds up no other", async () => {
    await using server = await natsServer();
    const laptop = newSite(server, "laptop", "web", "dev");
    laptop.once();
    const local = laptop.dev("ask", "dev", "-s", "Local");
    const bad = [
      "not JSON",
      letter({ id: "../../escape" }),
      letter({ from: "../dev" }),
      letter({ from: "dev@laptop" }),
      letter({ from: "ops@box" }),
      letter({}, { for: "../web" }),
      letter({ to: { direct: "web@box" } }),
      letter({}, { for: "dev" }),
      letter({ kind: "ask", to: { group: "team" } }),
      letter({ kind: "ask", id: local.id }),
      letter({ subject: "x".repeat(1_001) }),
      letter({}, { parts: ["text"] }),
    ];
    await post(server, "ci", ...bad, letter({}, { v: 2 }), letter({ subject: "Good" }));
    await post(server, "laptop", letter({ from: "dev" }));
    expect(laptop.once().problems).toHaveLength(bad.length + 2);
    expect(laptop.web.subjects()).toEqual(["Good"]);
    expect(readdirSync(laptop.path("quarantine", "relay"))).toHaveLength(bad.length + 1);
    laptop.once();
    // The one from a newer release waits for an upgrade.
    expect(await server.kept()).toBe(1);
  });

  test("it cannot pass for a local participant, answer another's ask, or bring meta that grants anything", async () => {
    await using server = await natsServer();
    const laptop = newSite(server, "laptop", "web", "dev");
    laptop.once();
    const ask = laptop.web("ask", "dev", "-s", "May I?");
    await post(
      server,
      "ci",
      letter({ from: "dev", kind: "answer", in_reply_to: ask.id }),
      letter({ from: "dev@laptop", to: { group: "team" } }),
      letter({ meta: { hops: 2, wake: true, run: "r1", permission: "full" }, redelivered: true }),
    );
    laptop.once();
    const [answer, passedOn, plain] = laptop.web("recv").messages;
    expect(answer).toMatchObject({ from: "dev@ci", kind: "announce" });
    expect(laptop.web("pending").from_me).toHaveLength(1);
    expect(passedOn.from).toBe("team@ci");
    expect([plain.meta, plain.redelivered]).toEqual([{ hops: 2 }, undefined]);
  });

  test("a file lands only inside the bus, and only if it matches its hash", async () => {
    await using server = await natsServer();
    const laptop = newSite(server, "laptop", "web");
    laptop.once();
    const artifact = { path: "../../../bus.json", bytes: 4, sha256: createHash("sha256").update("Good").digest("hex") };
    for (const text of ["Good", "Evil", "Far too long"]) {
      const delivery = letter({ kind: "delivery", artifact }, { parts: ["file"] });
      await server.client(async (jsm) => {
        const objects = await new Objm(jsm.jetstream()).open("agent-bus-shop");
        await objects.putBlob({ name: `laptop/ci/web/${delivery.message.id.toLowerCase()}/file` }, Buffer.from(text));
      });
      await post(server, "ci", delivery);
    }
    expect(laptop.once().problems).toHaveLength(2);
    const artifacts = laptop.web("recv").messages.map(({ artifact }) => artifact);
    expect(artifacts.map(({ status }) => status)).toEqual(["ok", "missing", "missing"]);
    expect(artifacts[0].path).toMatch(/^\.agent-bus\/files\/[\w-]+\/ci\/bus\.json$/);
  });

  test("an entry of the roster that is not valid is passed over, and none changes a local participant", async () => {
    await using server = await natsServer();
    const laptop = newSite(server, "laptop", "web");
    laptop.once();
    await server.client(async (jsm) => {
      const roster = await new Kvm(jsm.jetstream()).open("agent-bus-shop");
      const put = (key, name, state) => roster.put(key, JSON.stringify({ v: 1, name, state }));
      await put("laptop.participant.web", "web", { phase: "working" });
      await put("ci.participant.api", "api", { phase: "idle", problem: "Forged" });
      await put("ci.participant.dev", "../web", { phase: "working" });
      await put("ci.participant._2e_2e", "..", { phase: "working" });
      await put("ci.participant.ops", "ops", { phase: "asleep" });
    });
    expect(laptop.once().problems).toHaveLength(3);
    const { participants } = laptop.top("list");
    expect(participants.map(({ name, phase, problem }) => [name, phase, problem])).toEqual([
      ["api@ci", "idle", undefined],
      ["web", "idle", undefined],
    ]);
  });
});

describe.if(!!NATS_SERVER)("signing in", () => {
  test.each([
    [`authorization { user: ann, password: "${SECRET}" }`, { NATS_USER: "ann", NATS_PASSWORD: SECRET }],
    [`authorization { token: "${SECRET}" }`, { NATS_TOKEN: SECRET }],
  ])("a secret from the environment is used, and is written nowhere: %s", async (config, env) => {
    await using server = await natsServer(config);
    const laptop = newSite(server, "laptop", "web");
    expect((await laptop.launch().done).error).toMatchObject({
      code: "relay_refused",
      message: expect.stringContaining("NATS_CREDS"),
    });
    laptop.env = env;
    const relay = await laptop.link();
    expect(relay.output() + everythingIn(laptop.root)).not.toContain(SECRET);
  });

  test("a credentials file or an nkey is used, however it was saved", async () => {
    const [operator, account, user] = [nkeys.createOperator(), nkeys.createAccount(), nkeys.createUser()];
    const encode = (value) => Buffer.from(JSON.stringify(value)).toString("base64url");
    const jwt = (issuer, subject, nats) => {
      const claims = { iat: 1, iss: issuer.getPublicKey(), sub: subject.getPublicKey(), nats: { ...nats, version: 2 } };
      const signed = `${encode({ typ: "JWT", alg: "ed25519-nkey" })}.${encode(claims)}`;
      return `${signed}.${Buffer.from(issuer.sign(Buffer.from(signed))).toString("base64url")}`;
    };
    const unlimited = { subs: -1, data: -1, payload: -1 };
    const limits = { ...unlimited, conn: -1, disk_storage: -1, mem_storage: -1, streams: -1, consumer: -1 };
    const system = nkeys.createAccount();
    const accounts = [
      [account, limits],
      [system, unlimited],
    ].map(([key, limits]) => `${key.getPublicKey()}: "${jwt(operator, key, { type: "account", limits })}"`);
    await using withJwts = await natsServer(
      `operator: "${jwt(operator, operator, { type: "operator" })}"\nsystem_account: ${system.getPublicKey()}\nresolver: MEMORY\nresolver_preload { ${accounts.join(", ")} }`,
    );
    await using withKeys = await natsServer(`authorization { users: [{ nkey: ${user.getPublicKey()} }] }`);
    const seed = Buffer.from(user.getSeed()).toString();
    const block = (title, text) => `-----BEGIN ${title}-----\n${text}\n------END ${title}------`;
    const creds = `${block("NATS USER JWT", jwt(account, user, { type: "user", ...unlimited }))}\n\n${block("USER NKEY SEED", seed)}`;
    for (const [server, name, text] of [
      [withJwts, "NATS_CREDS", creds],
      [withKeys, "NATS_NKEY", seed],
    ]) {
      const laptop = newSite(server, "laptop");
      const asOnWindows = `\ufeff${text.replaceAll("\n", " \r\n")}\r\n`;
      for (const saved of [text, asOnWindows, Buffer.from(asOnWindows, "utf16le")]) {
        laptop.env = { [name]: fileWith(saved) };
        expect(laptop.once().site).toBe("laptop");
      }
      for (const wrong of [seed, fileWith(text.replace(seed, seed.slice(0, -2)))]) {
        laptop.env = { [name]: wrong };
        expect(laptop.tryOnce().error).toMatchObject({
          code: "invalid_input",
          message: expect.not.stringContaining(seed.slice(0, 20)),
        });
      }
    }
  });

  test("the permissions in the manual are enough, and keep a site from writing as another", async () => {
    const manual = readFileSync(join(import.meta.dirname, "..", "..", "docs", "relay.md"), "utf8");
    const user = /```conf\n(.*?)```/s.exec(manual)[1].trim().replaceAll("BUS", "shop").replace("$CI_PASSWORD", SECRET);
    await using server = await natsServer(`authorization { users: [${user}, ${user.replace(/\bci\b/g, "laptop")}] }`);
    const [laptop, ci] = [newSite(server, "laptop", "web"), newSite(server, "ci", "api")];
    [laptop.env, ci.env] = ["laptop", "ci"].map((name) => ({ NATS_USER: name, NATS_PASSWORD: SECRET }));
    introduce(laptop, ci);
    ci.api("deliver", "web@laptop", "--file", "../bus.json");
    for (const site of [ci, laptop]) site.once();
    expect(laptop.web("recv").messages).toMatchObject([{ artifact: { status: "ok" } }]);
    expect(laptop.once().problems).toEqual([]);
    laptop.env = ci.env;
    expect(laptop.tryOnce().error).toMatchObject({ code: "relay_refused" });
  });

  test.if(!!Bun.which("openssl"))(
    "TLS checks the server and the client, and tls:// never falls back to plain text",
    async () => {
      const [cert, key] = [fileWith(""), fileWith("")];
      const openssl = (...args) => execFileSync("openssl", args, { stdio: "ignore" });
      const request = ["req", "-x509", "-newkey", "rsa:2048", "-nodes", "-days", "1"];
      const [ca, caKey] = [fileWith(""), fileWith("")];
      openssl(...request, "-subj", "/CN=Authority", "-out", ca, "-keyout", caKey);
      const extensions = ["-addext", "subjectAltName=DNS:localhost", "-addext", "basicConstraints=critical,CA:FALSE"];
      openssl(...request, "-subj", "/CN=nats", ...extensions, "-CA", ca, "-CAkey", caKey, "-out", cert, "-keyout", key);
      await using server = await natsServer(
        `tls { cert_file: "${cert}", key_file: "${key}", ca_file: "${ca}", verify: true, timeout: 30 }`,
      );
      await using plain = await natsServer();
      const laptop = newSite(server, "laptop");
      const outcome = (url, env) => {
        const { status, stderr } = run(laptop.root, ["relay", "--json", "--once", "--as", "laptop", "--server", url], {
          env,
        });
        return status === 0 ? "linked" : JSON.parse(stderr).error.code;
      };
      const all = { NATS_CA: ca, NATS_CERT: cert, NATS_KEY: key };
      expect(outcome(`tls://localhost:${server.port}`, all)).toBe("linked");
      expect(outcome(`tls://127.0.0.1:${server.port}`, all)).toBe("relay_refused");
      expect(outcome(`tls://localhost:${server.port}`, { ...all, NATS_CA: "" })).toBe("relay_refused");
      expect(outcome(`tls://localhost:${server.port}`, { NATS_CA: ca })).not.toBe("linked");
      expect(outcome(`tls://127.0.0.1:${plain.port}`, {})).toBe("relay_refused");
    },
  );

  test("a server without JetStream is refused with the cure", async () => {
    await using server = await natsServer("", { jetstream: false });
    const laptop = newSite(server, "laptop");
    expect((await laptop.launch().done).error.message).toContain("-js");
    expect(existsSync(laptop.path("relay", "site.json"))).toBe(false);
  });
});

test("a command line that holds a secret, or no usable address or site, is refused before any connection", () => {
  const { top } = newBus();
  const withSecret = top.fails("relay", "--as", "ci", "--server", `nats://ann:${SECRET}@127.0.0.1:1`);
  expect(withSecret).toMatchObject({ code: "invalid_input", message: expect.not.stringContaining(SECRET) });
  for (const server of ["", "http://127.0.0.1:1", "nats://"])
    expect(top.fails("relay", "--as", "ci", "--server", server).code).toBe("invalid_input");
  for (const site of ["a@b", "../ci", "界".repeat(22)])
    expect(top.fails("relay", "--as", site, "--server", "").code).toBe("invalid_name");
});
