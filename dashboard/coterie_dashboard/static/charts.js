"use strict";
// ECharts, with each chart kept from one refresh to the next so that it does not flicker.

const charts = new Map();
const shade = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
const resizing = new ResizeObserver((entries) => {
  for (const { target } of entries) if (target.isConnected) echarts.getInstanceByDom(target)?.resize();
});

/** `label` names the chart, and is read out in its place. */
function chart(label, height, option, onClick) {
  if (!charts.has(label)) charts.set(label, { element: el("div", { role: "img", "aria-label": label }) });
  const entry = Object.assign(charts.get(label), { option, onClick });
  entry.element.style.height = `${height}px`;
  return entry.element;
}

function drawCharts() {
  for (const [label, entry] of charts) {
    if (!entry.element.isConnected) {
      resizing.unobserve(entry.element);
      entry.instance?.dispose();
      charts.delete(label);
      continue;
    }
    if (!entry.instance) {
      entry.instance = echarts.init(entry.element);
      entry.instance.on("click", (item) => entry.onClick?.(item));
      resizing.observe(entry.element);
    }
    const { tooltip, ...rest } = entry.option;
    entry.instance.setOption({
      animation: false,
      textStyle: { color: shade("muted"), fontFamily: "system-ui, sans-serif" },
      grid: { left: 4, right: 16, top: rest.legend ? 36 : 12, bottom: 4, containLabel: true },
      // Drawn on the canvas, so that an id is never parsed as HTML.
      tooltip: { renderMode: "richText", confine: true, ...tooltip },
      ...rest,
    }, true);
  }
}

function axis(labels, more = {}) {
  return {
    type: labels ? "category" : "value",
    data: labels,
    axisTick: { show: false },
    axisLine: { lineStyle: { color: shade("line") } },
    splitLine: { show: !labels, lineStyle: { color: shade("line") } },
    ...more,
    axisLabel: { color: shade("muted"), width: 120, overflow: "truncate", ...more.axisLabel },
  };
}

const legend = () => ({ top: 0, left: 0, icon: "roundRect", textStyle: { color: shade("muted") } });

/** `cells` are [column, row, value]. */
function heatmap(columns, rows, cells, most, describe, labelled = true) {
  const axisLabel = { show: labelled };
  return {
    xAxis: axis(columns, { axisLabel }),
    yAxis: axis(rows, { inverse: true, axisLabel }),
    visualMap: { show: false, min: 0, max: most || 1, inRange: { color: [shade("faint"), shade("accent")] } },
    tooltip: { formatter: ({ value }) => describe(...value) },
    series: [{
      type: "heatmap", data: cells, progressive: 0,
      itemStyle: labelled ? { borderColor: shade("card"), borderWidth: 1 } : {},
    }],
  };
}
