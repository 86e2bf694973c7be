// The nodes, the voters and the health of the blocks.

import { h } from "../dom.js";
import { live } from "../live.js";
import { awaited, panel } from "../parts/basics.js";
import { eventsPanel } from "../parts/events.js";
import { allColumns, health, nodeTable } from "../parts/nodes.js";

/** @returns {import("../types.js").Page} */
export function meshPage() {
	const nodes = nodeTable(allColumns, 100);
	const events = eventsPanel(20);
	return {
		title: () => "Mesh",
		view() {
			if (!live.status && !live.problem) return awaited("");
			return [
				h("h1.unseen", {}, "Mesh"),
				live.status && health(live.status),
				panel("Nodes", false, nodes()),
				events(live.events.filter((event) => !event.job)),
			];
		},
	};
}
