// The list of what happened to the mesh and its jobs.

import { h } from "../dom.js";
import { moment } from "../format.js";
import { jobLink } from "../links.js";
import { live } from "../live.js";
import { badge, panel } from "./basics.js";
import { Table } from "./table.js";

/** @import {MeshEvent} from "../types.js" */

/** @type {Record<string, string>} */
const tones = { node_up: "good", node_lost: "bad", new_leader: "busy", tasks_moved: "warn", task_retried: "warn" };

/** @type {import("./table.js").Column<MeshEvent>[]} */
const columns = [
	{ name: "Time", cell: (event) => moment(event.time), style: "quiet" },
	{ name: "Event", cell: (event) => badge(tones[event.kind] ?? "idle", event.kind.replaceAll("_", " ")), style: "minor" },
	{ name: "What happened", cell: (event) => [jobOf(event), event.text], style: "wide prose" },
];

/** @param {MeshEvent} event */
function jobOf({ job }) {
	return job && !location.hash.startsWith(jobLink(job)) && [h("a", { href: jobLink(job) }, live.jobs.get(job)?.name ?? job), ": "];
}

/**
 * @param {number} pageSize
 * @returns {(events: MeshEvent[]) => import("../dom.js").Child}
 */
export function eventsPanel(pageSize) {
	/** @type {Table<MeshEvent>} */
	const table = new Table({ key: (event) => event.number, none: "Nothing to report.", pageSize });
	return (events) => panel("Events", false, table.view(columns, events.toReversed()));
}
