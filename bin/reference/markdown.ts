// The few pieces of markdown that the generated pages are made of.

export function page(title: string, source: string, blocks: readonly string[]): string {
  const notice = `<!-- Made by \`npm run docs\` from ${source}. Do not edit it here. -->`;
  return `${[`# ${title}`, notice, ...blocks].join('\n\n')}\n`;
}

export function table(head: readonly string[], rows: readonly (readonly string[])[]): string {
  return [head, head.map(() => '---'), ...rows]
    .map((cells) => `| ${cells.map((cell) => cell.replaceAll('|', '\\|')).join(' | ')} |`)
    .join('\n');
}

export function code(text: string): string {
  return `\`${text}\``;
}

export function codes(texts: readonly string[]): string {
  return texts.map(code).join(', ');
}

export function fenced(language: string, ...lines: string[]): string {
  return [`\`\`\`${language}`, ...lines, '```'].join('\n');
}
