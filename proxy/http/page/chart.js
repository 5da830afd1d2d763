// Calls answered against real commands sent.

/** @typedef {{step: number, calls: number[], real_commands: number[], job_list_commands: number[]}} Activity */

/** A round number that is not much larger. @param {number} value @returns {number} */
function roundedUp(value) {
  const power = 10 ** Math.floor(Math.log10(value));
  return power * ([1, 2, 3, 4, 5, 6, 8].find((factor) => power * factor >= value) ?? 10);
}

/** Commands for the job list answer no call, so they are counted apart. @param {Activity} activity @returns {void} */
function drawChart(activity) {
  const listings = activity.job_list_commands;
  const commands = activity.real_commands.map((count, index) => Math.max(count - listings[index], 0));
  const peak = roundedUp(Math.max(10, ...activity.calls, ...commands));
  /** The last count is still growing, and would look like a drop. @param {number[]} counts @returns {string} */
  const points = (counts) =>
    counts.slice(0, -1).map((count, index) => `${(100 * index) / (counts.length - 2)},${100 - (100 * count) / peak}`).join(" ");
  /** @param {number[]} counts @returns {string} */
  const sum = (counts) => figure(counts.reduce((total, count) => total + count, 0));
  const minutes = Math.round((activity.calls.length * activity.step) / 60);

  element("calls-area").setAttribute("points", `0,100 ${points(activity.calls)} 100,100`);
  element("calls-line").setAttribute("points", points(activity.calls));
  element("real-line").setAttribute("points", points(commands));
  element("calls-total").textContent = sum(activity.calls);
  element("real-total").textContent = sum(commands);
  element("listings-total").textContent = sum(listings);
  element("chart-peak").textContent = `${figure(peak)} per ${activity.step} s`;
  element("chart-start").textContent = `${minutes} min ago`;
  element("chart").setAttribute(
    "aria-label",
    `In the last ${minutes} minutes, ${sum(activity.calls)} calls were answered with ${sum(commands)} real commands.`,
  );
}
