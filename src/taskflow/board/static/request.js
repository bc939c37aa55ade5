// Every request of a page carries the token, and names the project that the page shows.

export const { project } = document.documentElement.dataset;

export function request(address, options = {}) {
  const access = { "X-Taskflow-Token": localStorage.getItem("token"), "X-Taskflow-Project": project };
  return fetch(address, { ...options, headers: { ...options.headers, ...access } });
}
