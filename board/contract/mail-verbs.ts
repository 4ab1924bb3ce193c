export const MAIL_VERBS = {};

export type MailVerb = keyof typeof MAIL_VERBS;
