// tsc checks this against the installed declarations.
import { type Fault, type Server, start, understudy } from "understudy-db";

const server: Server = await start({ config: { shuffle: true } });
const fault: Fault = { error: "OOM", command: ["set", "@hash"] };
await server.node(server.port).inject(fault);
// @ts-expect-error: a fault needs an action
await understudy.inject({ command: "set" });
