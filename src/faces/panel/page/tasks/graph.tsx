import { Graph, layout } from "@dagrejs/dagre";
import type { VNode } from "preact";
import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import type { Task } from "../../../../bus/tasks/task.ts";
import { oneLine } from "../../../../text.ts";
import { linkTo } from "../place.ts";
import { t } from "../words.ts";
import { referenceTo } from "./reference.ts";

/** With more, the picture cannot be read. */
export const MOST_DRAWN = 40;
/** It shrinks to fit as far as this, and then scrolls. */
const SMALLEST = 0.7;
const BOX = { width: 156, height: 46 };

interface Point {
  x: number;
  y: number;
}

function arrange(tasks: readonly Task[]) {
  const graph = new Graph();
  graph.setGraph({ rankdir: "LR", nodesep: 12, ranksep: 36, marginx: 2, marginy: 2 });
  for (const task of tasks) graph.setNode(referenceTo(task), { ...BOX });
  for (const task of tasks)
    for (const id of task.waits_for) {
      // On the home bus two projects may each have a task of that id.
      const named = tasks.filter((other) => other.id === id);
      const before = named.find(({ workspace }) => workspace === task.workspace) ?? named[0];
      if (before) graph.setEdge(referenceTo(before), referenceTo(task), {});
    }
  layout(graph);
  const { width = 0, height = 0 } = graph.graph();
  const lines = graph.edges().map((edge) => {
    const [from, to] = [graph.node(edge.v) as Point, graph.node(edge.w) as Point];
    const between = (graph.edge(edge).points as Point[])
      .slice(1, -1)
      .filter(({ x }) => x > from.x + BOX.width && x < to.x - BOX.width);
    return curve([{ x: from.x + BOX.width / 2, y: from.y }, ...between, { x: to.x - BOX.width / 2 - 2, y: to.y }]);
  });
  return { width, height, lines, centres: tasks.map((task) => graph.node(referenceTo(task)) as Point) };
}

function curve(points: readonly Point[]): string {
  return points
    .map(({ x, y }, index) => {
      const from = points[index - 1];
      return from ? `C${(from.x + x) / 2} ${from.y} ${(from.x + x) / 2} ${y} ${x} ${y}` : `M${x} ${y}`;
    })
    .join("");
}

/** Each arrow leads from a task to one that waits for it. */
export function TaskGraph({ tasks }: { tasks: readonly Task[] }): VNode {
  const shape = JSON.stringify(tasks.map(({ id, waits_for }) => [id, waits_for]));
  const { width, height, lines, centres } = useMemo(() => arrange(tasks), [shape]);
  const figure = useRef<HTMLElement>(null);
  const [room, setRoom] = useState(Number.POSITIVE_INFINITY);
  useLayoutEffect(() => {
    const observer = new ResizeObserver(([entry]) => entry && setRoom(entry.contentRect.width));
    if (figure.current) observer.observe(figure.current);
    return () => observer.disconnect();
  }, []);
  return (
    <figure ref={figure} class="card graph" aria-label={t("What waits for what")}>
      <div style={{ width: `${width}px`, height: `${height}px`, zoom: Math.min(1, Math.max(SMALLEST, room / width)) }}>
        <svg width={width} height={height} aria-hidden="true">
          <marker id="arrow" viewBox="0 0 6 6" refX="5" refY="3" markerWidth="5" markerHeight="5" orient="auto">
            <path d="M0 0 6 3 0 6z" />
          </marker>
          {lines.map((line) => (
            <path key={line} d={line} marker-end="url(#arrow)" />
          ))}
        </svg>
        {tasks.map((task, index) => {
          const { id, title, status } = task;
          const { x = 0, y = 0 } = centres[index] ?? {};
          const box = { left: x - BOX.width / 2, top: y - BOX.height / 2, ...BOX };
          const style = Object.fromEntries(Object.entries(box).map(([side, size]) => [side, `${size}px`]));
          return (
            <a
              key={task.number}
              class={status}
              style={style}
              href={linkTo("tasks", referenceTo(task))}
              title={oneLine(title)}
            >
              <span class="clip">{oneLine(title)}</span>
              <small class="clip">{`${id} · ${t(status)}`}</small>
            </a>
          );
        })}
      </div>
    </figure>
  );
}
