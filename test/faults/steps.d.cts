export function beforeEachFileStep(onStep: (name: string) => void): () => void;
