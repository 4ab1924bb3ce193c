/** The opening of a new document. Its example is in a fence, so it is no card. */
export const STARTER_TEXT: string = `# Board

Edit this file by hand, or with \`supercode workflow\`. A card is a heading with a status under it:

\`\`\`markdown
## Fix the login redirect
status: todo

What has to happen, in as many lines as you like.
\`\`\`
`;
