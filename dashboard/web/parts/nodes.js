// What is shown of the nodes and of the mesh's health, and the buttons of "mrnode dev".

import { act } from "../api.js";
import { h } from "../dom.js";
import { count, number, size } from "../format.js";
import { live, nodes } from "../live.js";
import { badge, figures, meter, stateBadge } from "./basics.js";
import { Table } from "./table.js";

/** @import {MeshNode, Status} from "../types.js" */
/** @typedef {import("./table.js").Column<MeshNode>} Column */

/** @param {MeshNode} node */
function role(node) {
	if (node.name === live.status?.leader && node.state !== "dead") return "leader";
	return node.voter ? "voter" : "peer";
}

/**
 * Under "mrnode dev" the page knows of a kill or a freeze before the mesh does.
 * @param {MeshNode} node
 */
function state(node) {
	const process = live.processes?.[node.name];
	if (process === "stopped" && node.state !== "dead") return badge("bad", "killed");
	return stateBadge(process === "frozen" ? process : node.state);
}

/** @param {MeshNode} node */
function controls({ name }) {
	const process = live.processes?.[name];
	/**
	 * @param {string} label
	 * @param {boolean} usable
	 */
	const button = (label, usable) => {
		const onclick = usable ? () => act(`nodes/${encodeURIComponent(name)}/${label.toLowerCase()}`) : undefined;
		return h("button", { onclick, "aria-label": `${label} ${name}`, "aria-disabled": String(!usable) }, label);
	};
	const exists = process !== "stopped";
	return (
		process &&
		h("span.controls", {}, button("Kill", exists), button(process === "frozen" ? "Thaw" : "Freeze", exists), button("Restart", true))
	);
}

/**
 * A dead node's last readings would mislead.
 * @param {Column["cell"]} cell
 * @returns {Column["cell"]}
 */
function ifAlive(cell) {
	return (node) => (node.state === "dead" ? h("span.quiet", {}, "–") : cell(node));
}

/**
 * Only a leader knows what the nodes store.
 * @param {Column["cell"]} cell
 * @returns {Column["cell"]}
 */
function unlessPaused(cell) {
	return (node) => (live.status?.paused ? h("span.quiet", {}, "–") : cell(node));
}

/** @type {Column[]} */
export const briefColumns = [
	{ name: "Node", cell: (node) => h("strong", {}, node.name), order: (node) => node.name },
	{ name: "State", cell: state, order: (node) => node.state, style: "state" },
	{ name: "Role", cell: (node) => h(role(node) === "leader" ? "strong" : "span.quiet", {}, role(node)), order: role },
	{ name: "Tasks", cell: ifAlive((n) => [meter(n.running, n.slots), `${n.running}/${n.slots}`]), order: (n) => n.running, style: "minor" },
];

/** @type {Column[]} */
export const allColumns = [
	...briefColumns,
	{ name: "Load", cell: ifAlive((n) => [meter(n.load, 1), `${Math.round(100 * n.load)}%`]), order: (n) => n.load },
	{
		name: "Disk",
		cell: ifAlive((n) => n.disk_size > 0 && [meter(n.disk_size - n.disk_free, n.disk_size), `${size(n.disk_free)} free`]),
		order: (node) => node.disk_free,
	},
	{ name: "Blocks", cell: unlessPaused((n) => number(n.blocks)), order: (n) => n.blocks, style: "number" },
	{ name: "Stored", cell: unlessPaused((n) => size(n.stored)), order: (n) => n.stored, style: "number minor" },
	{ name: "Memory", cell: (node) => size(node.memory), order: (node) => node.memory, style: "number minor" },
	{ name: "Address", cell: (node) => [node.addr, node.zone].filter(Boolean).join(" · "), order: (n) => n.zone ?? "", style: "quiet minor" },
];

/**
 * @param {Column[]} columns
 * @param {number} pageSize
 */
export function nodeTable(columns, pageSize) {
	/** @type {Table<MeshNode>} */
	const table = new Table({ key: (node) => node.id, none: "No node has answered yet.", pageSize });
	return () => table.view(live.processes ? [...columns, { name: "Process", cell: controls, style: "number" }] : columns, listed());
}

/** A node that "mrnode dev" controls needs its buttons even if the mesh does not speak of it. */
function listed() {
	const unheard = Object.keys(live.processes ?? {}).filter((name) => !nodes().some((node) => node.name === name));
	const nothing = { addr: "", voter: false, slots: 0, running: 0, memory: 0, load: 0, disk_free: 0, disk_size: 0, blocks: 0, stored: 0 };
	return nodes().concat(unheard.map((name) => ({ ...nothing, id: name, name, state: "dead" })));
}

/** @param {Status} status */
export function health({ leader, term, paused, spare, blocks }) {
	const alive = nodes().filter((node) => node.state !== "dead");
	const dead = nodes().length - alive.length;
	const voters = nodes().filter((node) => node.voter);
	/** @param {"running" | "slots"} field */
	const sum = (field) => number(alive.reduce((total, node) => total + node[field], 0));
	return figures([
		{
			label: "Nodes",
			value: `${alive.length} of ${nodes().length}`,
			note: dead > 0 ? `${dead} dead` : "all alive",
			tone: dead > 0 && "bad",
		},
		{ label: "Leader", value: leader || "none", note: leader ? `term ${term}` : "work is paused", tone: !leader && "bad" },
		{
			label: "Voters",
			value: `${voters.filter((node) => node.state !== "dead").length} of ${voters.length}`,
			note: voters.length > 0 && `${Math.floor(voters.length / 2) + 1} needed`,
		},
		{
			label: "May still fail",
			value: count(spare, "node"),
			note: spare > 0 ? "with nothing lost" : "no margin",
			tone: spare <= 0 && "warn",
		},
		{ label: "Slots", value: leader ? `${sum("running")} of ${sum("slots")}` : sum("slots"), note: leader && "in use" },
		paused
			? { label: "Blocks", value: "–", note: "unknown while paused" }
			: { label: "Blocks", value: number(blocks.total), ...blockTrouble(blocks) },
	]);
}

/** @param {Status["blocks"]} blocks */
function blockTrouble({ missing, under_replicated }) {
	const short = `${number(under_replicated)} short of copies`;
	if (missing > 0) return { note: `${number(missing)} missing, ${short}`, tone: "bad" };
	return under_replicated > 0 ? { note: short, tone: "warn" } : { note: "all copies held" };
}
