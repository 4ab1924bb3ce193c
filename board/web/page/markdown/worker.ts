// Parses markdown away from the page's thread.
import { remark } from 'remark';
import remarkGfm from 'remark-gfm';

const parser = remark().use(remarkGfm);

addEventListener('message', ({ data }: MessageEvent<string>) => postMessage(parser.parse(data)));
postMessage('ready');
