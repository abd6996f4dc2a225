// Returns the channels of hidden state that every page has.
(episode) => {
  const all = [...document.querySelectorAll("*")];
  const listed = (read) => all.map((e, i) => [i, read(e)]).filter(([, value]) => value);
  return {
    page_text: document.body?.innerText,
    inputs: [all.indexOf(document.activeElement), listed((e) => e.matches("input:not([type=hidden]), textarea, select") && [e.value, e.checked]), episode],
    scroll: listed((e) => (e.scrollTop || e.scrollLeft) && [Math.round(e.scrollTop), Math.round(e.scrollLeft)]),
    timers: [__forkgap.now, ...[...__forkgap.timers.values()].map((timer) => timer.due).sort((a, b) => a - b)],
    clipboard: __forkgap.clipboard,
  };
}
