// Finishes one request through the official SDK's client, and prints what that took.
// Usage: node drive.js SIGNALBOX OBJECTIVE
import assert from "node:assert/strict";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";

const [command, objective] = process.argv.slice(2);
const client = new Client({ name: "sdk-check", version: "1" });
// Among these errors is any line of output that is not protocol.
client.onerror = (error) => {
  console.error(error);
  process.exitCode = 1;
};
await client.connect(new StdioClientTransport({ command, args: ["mcp"], env: process.env }));
const { tools } = await client.listTools();
const report = { tools: tools.length, calls: 0, bytes: 0, phases: [], skills: [] };

async function call(name, args) {
  const { content, structuredContent, isError } = await client.callTool({ name, arguments: args });
  assert.ok(!isError, content[0].text);
  assert.deepEqual(JSON.parse(content[0].text), structuredContent);
  report.calls++;
  report.bytes += Buffer.byteLength(JSON.stringify(args) + content[0].text);
  return structuredContent;
}

let answer = await call("plan_work", { objective });
while (answer.work_item) {
  const { workflow_run_id, phase_id, exit_gate, primary_skill_id } = answer.work_item;
  report.phases.push(phase_id);
  report.skills.push(primary_skill_id);
  answer = await call("evaluate_gate", { workflow_run_id, phase_id, check_ids: [exit_gate] });
  assert.ok(answer.passed, JSON.stringify(answer));
}
await client.close();
console.log(JSON.stringify({ ...report, run_status: answer.run_status }));
