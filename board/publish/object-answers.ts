// Remembers git's last answers about objects. An id stands for its content, so they stay true, and
// one pull or push asks for the same merge base, diff or tree several times.
import type { Git, GitCall } from '../git/git.js';

const MOST_ANSWERS = 64;
const MOST_CHARACTERS = 16_384;

/** The least recently used comes first. */
const answers = new Map<string, string>();

/** `args` must name objects by id alone. `gitFolder` keeps repositories apart. */
export async function rememberedAnswer(
  git: Git,
  gitFolder: string,
  args: readonly string[],
  call: GitCall,
): Promise<string> {
  const question = JSON.stringify([gitFolder, args, call.input?.toString()]);
  const answer = answers.get(question) ?? (await git.run(args, call));
  answers.delete(question);
  if (question.length + answer.length <= MOST_CHARACTERS) answers.set(question, answer);
  const [oldest = ''] = answers.keys();
  if (answers.size > MOST_ANSWERS) answers.delete(oldest);
  return answer;
}
