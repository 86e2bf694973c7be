// The addresses of the pages.

/** @param {string} id */
export function jobLink(id) {
	return `#/jobs/${encodeURIComponent(id)}`;
}

/** @param {import("./types.js").Run} run */
export function runLink(run) {
	return `${jobLink(run.job)}/${run.id}`;
}

/** @param {string} path */
export function fileLink(path) {
	return `#/files${path.split("/").map(encodeURIComponent).join("/")}`;
}
