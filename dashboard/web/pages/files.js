// The file browser: a folder's contents, or a file's preview and where its blocks lie.

import { Resource } from "../api.js";
import { h } from "../dom.js";
import { count, moment, number, size } from "../format.js";
import { awaited, figures, heading, panel } from "../parts/basics.js";
import { blocksPanel } from "../parts/blocks.js";
import { Preview } from "../parts/preview.js";
import { Table } from "../parts/table.js";

/** @import {Entry, Page} from "../types.js" */

/** @param {Entry} entry */
function baseName(entry) {
	return entry.path.slice(entry.path.lastIndexOf("/") + 1);
}

/** @type {import("../parts/table.js").Column<Entry>[]} */
const columns = [
	{ name: "Name", cell: (e) => h("a", { href: `#/files${e.link}` }, baseName(e), e.folder && "/"), order: baseName, style: "wide prose" },
	{ name: "Size", cell: (e) => !e.folder && size(e.size), order: (e) => e.size, style: "number" },
	{
		name: "Modified",
		cell: (e) => e.modified && moment(e.modified),
		order: (e) => Date.parse(e.modified ?? "") || 0,
		style: "number quiet minor",
	},
];

/**
 * @param {string[]} names The path, still escaped.
 * @returns {Page}
 */
export function filesPage(names) {
	const path = names.join("/");
	/** @type {Resource<Entry>} */
	const entry = new Resource();
	let after = "";
	/** @param {string} link */
	const loadAfter = (link) => {
		after = link;
		entry.load(`files/${path}?after=${after.replace(/[+&;]/g, encodeURIComponent)}`);
	};
	loadAfter("");
	// The live state has no news of files. A large folder is asked for less often.
	const refresher = setInterval(() => {
		if (!document.hidden && entry.olderThan(3000 + 10 * (entry.value?.entries?.length ?? 0))) loadAfter(after);
	}, 1000);
	/** @type {Table<Entry>} */
	const table = new Table({
		key: (e) => e.link,
		none: "This folder is empty. To store a file: mrnode fs put FILE /PATH",
		text: baseName,
		pageSize: 100,
	});
	const blocks = blocksPanel();
	const preview = new Preview(path);
	const shown = ["Files", ...names.map(unescapeName)];
	/** @type {[string, string][]} */
	const above = shown.slice(0, -1).map((name, i) => [name, ["#/files", ...names.slice(0, i)].join("/")]);
	/** @param {Entry} folder */
	const contents = ({ entries = [], more }) => {
		const tools = [
			h("span.quiet", {}, after || more ? `${number(entries.length)} of the names` : count(entries.length, "name")),
			after && h("button", { onclick: () => loadAfter("") }, "First batch"),
			more && h("button", { onclick: () => loadAfter(entries[entries.length - 1].link) }, "Next batch"),
			table.filterBox("Filter by name"),
		];
		return panel("Contents", tools, table.view(columns, entries));
	};
	return {
		title: () => shown[names.length],
		view() {
			const { value, error } = entry;
			const title = heading(above, shown[names.length]);
			if (!value || error) return [title, awaited(error)];
			return [title, value.folder ? contents(value) : [facts(value), blocks(value.blocks ?? []), preview.view(value)]];
		},
		close() {
			clearInterval(refresher);
			entry.close();
			preview.close();
		},
	};
}

/** @param {string} name */
function unescapeName(name) {
	try {
		return decodeURIComponent(name);
	} catch {
		return name; // it is not UTF-8
	}
}

/** @param {Entry} file */
function facts({ size: bytes, blocks = [], modified }) {
	const short = blocks.filter((block) => block.nodes.length < block.replicas).length;
	return figures([
		{ label: "Size", value: [size(bytes), bytes >= 1024 && h("small", {}, count(bytes, "byte"))] },
		{
			label: "Blocks",
			value: [number(blocks.length), short > 0 && h("small", { "data-tone": "warn" }, `${number(short)} short of copies`)],
		},
		modified !== undefined && { label: "Modified", value: moment(modified) },
	]);
}
