/**
 * Runs `task` one at a time. Any number of requests during a run cause one more run;
 * the task can ask whether that is due. The task must handle its own errors.
 */
export function coalesce(task: (superseded: () => boolean) => Promise<void>): () => void {
  let running = false;
  let wanted = false;
  return async () => {
    wanted = true;
    if (running) return;
    running = true;
    try {
      while (wanted) {
        wanted = false;
        await task(() => wanted);
      }
    } finally {
      running = false;
    }
  };
}
