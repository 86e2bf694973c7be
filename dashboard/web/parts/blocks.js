// Which nodes hold each block of a file.

import { h } from "../dom.js";
import { size } from "../format.js";
import { nodes } from "../live.js";
import { badge, panel } from "./basics.js";
import { Table } from "./table.js";

/** @import {Block} from "../types.js" */
/** @typedef {Block & {index: number, offset: number}} Placed */
/** @typedef {import("./table.js").Column<Placed>} Column */

/** Beyond this many nodes a block lists its holders, and there is no column for each. */
const mostNodeColumns = 12;

/** @param {Block} block */
function copies({ nodes, replicas }) {
	if (nodes.length === 0) return badge("bad", "missing");
	return badge(nodes.length < replicas ? "warn" : "good", `${nodes.length} of ${replicas}`);
}

/**
 * @param {Block} block
 * @param {string} name
 */
function holder(block, name) {
	if (block.nodes.includes(name)) return h("span.copy", {}, name);
	return block.dead_nodes?.includes(name) && h("span.copy.dead", { title: "on a dead node" }, name, h("span.unseen", {}, " (dead)"));
}

/** @returns {Column} */
function holders() {
	const names = [...new Set(nodes().map((node) => node.name))];
	/** @param {Block} block */
	const cell = (block) => {
		const holding = [...block.nodes, ...(block.dead_nodes ?? [])];
		const places = names.length > mostNodeColumns ? holding : [...new Set([...names, ...holding])];
		return places.map((name) => holder(block, name) || h("span.copy.absent", { "aria-hidden": "true" }, name));
	};
	return { name: "Held by", cell, style: "wide prose" };
}

/** @returns {(blocks: Block[]) => import("../dom.js").Child} */
export function blocksPanel() {
	/** @type {Table<Placed>} */
	const table = new Table({ key: (block) => block.index, none: "An empty file has no blocks.", pageSize: 8 });
	return (blocks) => {
		let end = 0;
		const placed = blocks.map((block, index) => {
			end += block.size;
			return { ...block, index, offset: end - block.size };
		});
		/** @type {Column[]} */
		const columns = [
			{ name: "Block", cell: (block) => String(block.index), style: "number" },
			{ name: "From", cell: (block) => size(block.offset), style: "number minor" },
			{ name: "Size", cell: (block) => size(block.size), style: "number" },
			{ name: "Copies", cell: copies, order: (block) => block.nodes.length },
			holders(),
			{ name: "ID", cell: (block) => h("code", {}, block.id), style: "quiet minor" },
		];
		return panel("Blocks", false, table.view(columns, placed));
	};
}
