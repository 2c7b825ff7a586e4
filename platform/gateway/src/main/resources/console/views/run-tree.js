// A run's tasks as a tree, kept current by the scheduler's events. Nothing here touches the page.

export class RunTree {
  tasks = new Map();
  roots = [];

  /** Adds or replaces a task of the timeline route, which gives each after its parent. */
  put(span) {
    const known = this.tasks.get(span.task_id);
    if (known) {
      Object.assign(known, span);
      return;
    }
    const parent = this.tasks.get(span.parent_id);
    const task = Object.assign(span, { parent, children: [], depth: parent ? parent.depth + 1 : 0 });
    this.tasks.set(task.task_id, task);
    (parent?.children ?? this.roots).push(task);
  }

  /** An event only sets fields, so applying one that a page already showed does no lasting harm. */
  apply({ task_id, time_ms, body }) {
    const task = this.tasks.get(task_id);
    if (!task) return;
    if (body.type === "Dispatch") {
      Object.assign(task, { phase: "RUNNING", since_ms: time_ms, started_ms: task.started_ms ?? time_ms });
    } else if (body.type === "Moved" && body.phase !== task.phase) {
      Object.assign(task, { phase: body.phase, since_ms: time_ms });
    } else if (body.type === "Report") {
      Object.assign(task, { phase: "ENDED", status: body.status, since_ms: time_ms });
      this.charge(task_id, body.usage);
    }
  }

  charge(id, { tokens, cost_micros }) {
    Object.assign(this.tasks.get(id), { tokens, cost_micros });
  }

  /** The rows to show, in order: tasks that pass `wanted`, with their ancestors. */
  rows(wanted, closed) {
    const rows = [];
    const visit = (task) => {
      const start = rows.push(task);
      task.children.forEach(visit);
      if (rows.length === start && !wanted(task)) rows.pop();
      else if (closed.has(task.task_id)) rows.length = start;
    };
    this.roots.forEach(visit);
    return rows;
  }

  /** The sum of a field over the roots, each of which counts its ended descendants. */
  total(field) {
    return this.roots.reduce((sum, root) => sum + root[field], 0);
  }
}
