const MIB = 1024 * 1024;

export const MAX_LINE_CHARACTERS: number = 1000;
export const MAX_TEXT_BYTES: number = MIB;
export const MAX_DOCUMENT_BYTES: number = 128 * MIB;
export const MAX_CARDS: number = 200_000;
