import { WorkflowError } from '../model/errors.js';

/** The branch on which a document at this path would be committed. */
export async function branchToPublish(path: string): Promise<string> {
  throw new WorkflowError('cannot_publish', `cannot publish ${path} yet`, 'Leave out --commit.');
}
