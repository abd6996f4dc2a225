// Splits the simulator's state into channels. Keys are sorted, since their order
// follows that in which stores were loaded.
() => {
  const sorted = (_, value) => value && typeof value === "object" && !Array.isArray(value)
    ? (value instanceof Node || value instanceof Window ? undefined : Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1))))
    : value;
  const { apps, os: { clipboard, fileSystem, tasks, activeTaskId, ...os } } = __SIM__.getState();
  const routes = (tasks ?? []).flatMap((task) => task.stack.map((activity) => __OS__.getAppRoute(activity.appId)));
  const channels = { app_data: apps, clipboard: clipboard ?? null, files: fileSystem ?? null, back_stack: [tasks, activeTaskId, routes], os_state: os };
  return JSON.parse(JSON.stringify(channels, sorted));
}
