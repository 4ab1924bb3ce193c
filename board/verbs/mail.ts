import type { MailVerb } from '../contract/mail-verbs.js';
import type { OwnHandlers } from './context.js';

export const MAILING: OwnHandlers<MailVerb> = {};
