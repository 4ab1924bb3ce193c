export const MAIL_RENDERERS = {};
