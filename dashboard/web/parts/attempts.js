// The columns of a list of attempts.

import { h } from "../dom.js";
import { duration, moment, size, taskName } from "../format.js";
import { runLink } from "../links.js";
import { runTime } from "../live.js";
import { stateBadge, swatch } from "./basics.js";

/** @type {import("./table.js").Column<import("../types.js").Run>[]} */
export const attemptColumns = [
	{
		name: "Task",
		cell: (run) => [swatch(run.stage), h("a", { href: runLink(run) }, taskName(run))],
		order: (run) => run.stage * 2 ** 32 + run.task,
	},
	{ name: "State", cell: (run) => stateBadge(run.state), order: (run) => run.state, style: "state" },
	{ name: "Node", cell: (run) => [run.node, run.local && h("span.quiet", {}, " · local")], order: (run) => run.node },
	{ name: "Started", cell: (run) => moment(run.from), order: (run) => run.from, style: "number minor" },
	{ name: "Took", cell: (run) => duration(runTime(run)), order: runTime, style: "number" },
	{ name: "Input", cell: (run) => run.bytes > 0 && size(run.bytes), order: (run) => run.bytes, style: "number minor" },
	{ name: "Message", cell: (run) => (run.error || run.status || "").split("\n", 1)[0], style: "wide quiet minor" },
];
