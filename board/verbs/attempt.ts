import { type ErrorJson, WorkflowError } from '../model/errors.js';

/** The result of `work`, or the reason why it was refused. */
export function attempt<T>(work: () => T): { done: T } | { error: ErrorJson } {
  try {
    return { done: work() };
  } catch (error) {
    if (error instanceof WorkflowError) return { error: error.toJSON() };
    throw error;
  }
}
