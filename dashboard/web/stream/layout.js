// Packs each node's attempts into rows, one for each slot, and finds attempts by place.

/** @import {MeshNode, Run} from "../types.js" */

/**
 * @typedef {object} Row Its attempts are in order of time and do not overlap.
 * @property {Run[]} runs
 * @property {number} top
 * @property {number} height
 */
/** @typedef {{name: string, top: number, height: number}} Band The rows of one node. */
/** @typedef {{bands: Band[], rows: Row[], bottom: number}} Layout */

/** The room around the bars: for the nodes' names, the labels of events and the time axis. */
export const margin = { top: 24, right: 14, bottom: 24 };

const usualHeight = 340;
const tallestRow = 26;
const lowestBand = 12;

/**
 * @param {Run[]} runs
 * @param {MeshNode[]} nodes
 * @returns {Layout}
 */
export function layOut(runs, nodes) {
	/** @type {Map<string, Run[][]>} */
	const slots = new Map(nodes.map((node) => [node.name, Array.from({ length: Math.max(node.slots, 1) }, () => [])]));
	for (const run of runs.toSorted((a, b) => a.from - b.from || a.id - b.id)) {
		const own = slots.get(run.node) ?? [];
		slots.set(run.node, own);
		const free = own.find((slot) => slot.length === 0 || slot[slot.length - 1].to <= run.from);
		if (free) free.push(run);
		else own.push([run]);
	}
	const total = [...slots.values()].reduce((sum, own) => sum + own.length, 0);
	const rowHeight = Math.min(Math.max(Math.floor(usualHeight / total), 1), tallestRow);
	const gap = slots.size > 12 ? 3 : 10;
	/** @type {Layout} */
	const layout = { bands: [], rows: [], bottom: margin.top };
	for (const [name, own] of [...slots].sort(([a], [b]) => a.localeCompare(b, "en", { numeric: true }))) {
		const height = Math.max(rowHeight, Math.ceil(lowestBand / own.length));
		const top = layout.bottom + Math.floor(gap / 2);
		layout.rows.push(...own.map((slot, i) => ({ runs: slot, top: top + i * height, height })));
		layout.bands.push({ name, top: layout.bottom, height: own.length * height + gap });
		layout.bottom += own.length * height + gap;
	}
	return layout;
}

/**
 * The index of a row's first attempt that has not ended by `time`, or else the row's length.
 * @param {Row} row
 * @param {number} time
 */
export function firstAfter({ runs }, time) {
	let [low, high] = [0, runs.length];
	while (low < high) {
		const middle = (low + high) >> 1;
		if (runs[middle].to < time) low = middle + 1;
		else high = middle;
	}
	return low;
}

/**
 * How far `time` is from the span of an attempt.
 * @param {Run} run
 * @param {number} time
 */
export function distance(run, time) {
	return Math.max(run.from - time, time - run.to, 0);
}

/**
 * @param {Row} row
 * @param {number} time
 * @returns {Run | undefined}
 */
export function nearest(row, time) {
	const next = firstAfter(row, time);
	return row.runs.slice(Math.max(next - 1, 0), next + 1).sort((a, b) => distance(a, time) - distance(b, time))[0];
}
