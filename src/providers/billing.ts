// Errors about an account's money or plan. Many APIs send them as HTTP 400, like a bad request, so only the text tells.

const ABOUT_THE_ACCOUNT = [
  /credit balance|extra usage|usage limit|spend(?:ing)? (?:cap|limit)|billing[ _](?:error|details|hard[ _]limit)|payment required|purchase (?:more )?credits/i,
  /(?:insufficient|out of|not enough)[ _](?:\w+[ _])?(?:balance|credits?|funds|quota)|(?:balance|quota)[ _](?:is )?(?:insufficient|exhausted|exceeded)/i,
  /exceeded your (?:current )?quota|budget[ _](?:has been )?exceeded|arrearage|overdue.payment|account is in good standing/i,
  /(?:organization|account) (?:has been|is) (?:disabled|suspended|deactivated)|(?:plan|subscription|package) has expired/i,
  /(?:余额|额度|配额)(?:不足|已?用[尽完]|已?耗尽)|欠费|请充值|套餐已(?:到期|过期)/,
];

/** For the text of an API's error, and never for a model's answer, which may speak of anything. */
export const isBillingError = (text: string): boolean => ABOUT_THE_ACCOUNT.some((pattern) => pattern.test(text));
