// Chooses between a live agent and a process for each start of a round. An agent has one card at a time.
import { isSameName } from '../model/notation.js';
import type { Worker } from './settings.js';
import type { AgentView, DispatchView, Obstacle } from './view.js';

export class AgentChoice {
  private readonly taken: Set<string | undefined>;

  constructor(private readonly view: DispatchView) {
    this.taken = new Set(view.attempts.map(({ attempt }) => attempt.agent));
  }

  /** While an agent of its name listens, a worker's cards wait for that and start no process. */
  obstacleTo(board: string, worker: Worker): Obstacle | null {
    const { name, command, pool } = worker;
    const agents = this.agentsOf(board, worker);
    if (agents.some((agent) => this.isFree(agent))) return null;
    if (agents.some(({ state }) => state !== 'probing')) {
      const fix = 'Wait, or connect another agent under that name.';
      return { reason: `the live agent ${name} is busy, and takes one card at a time`, fix };
    }
    if (command || pool) return null;
    if (agents.length > 0) {
      const fix = 'Turn channels on in its host, or have it call the tool `order_wait`.';
      return { reason: `the live agent ${name} has not acknowledged a probe`, fix };
    }
    const fix = `Run \`mcp --channel --as ${name}\` in an agent's host (with no channels, have it call \`order_wait\`), or give it a command in dispatch.yaml.`;
    return { reason: `worker ${name} has no command, and no live agent is connected`, fix };
  }

  /** Returns the session that gets the order, or undefined for a process. */
  take(board: string, worker: Worker): string | undefined {
    const id = this.agentsOf(board, worker).find((agent) => this.isFree(agent))?.id;
    this.taken.add(id);
    return id;
  }

  private agentsOf(board: string, { name }: Worker): AgentView[] {
    return this.view.agents.filter(
      (agent) => isSameName(agent.name, name) && (agent.board ?? board) === board,
    );
  }

  private isFree({ id, state }: AgentView): boolean {
    return state === 'ready' && !this.taken.has(id);
  }
}
