export interface MailResults {}
