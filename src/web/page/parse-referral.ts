// Takes apart the text of a referred check, which is stored whole, as `messages/referrals.ts` writes it.

interface ReferralParts {
  question: string;
  /** The lines right below the question. */
  facts: string;
  diff?: { heading: string; text: string };
  output?: { heading: string; text: string };
}

/** No line of a diff is empty, so the first empty line ends it. The output comes last, and may hold anything. */
export function readReferral(whole: string): ReferralParts {
  const [first = "", ...blocks] = whole.split("\n\n");
  const headed = (block: string): { heading: string; text: string } => {
    const [heading = "", ...lines] = block.split("\n");
    return { heading, text: lines.join("\n") };
  };
  const { heading: question, text: facts } = headed(first);
  const diff = headed(blocks[0] ?? "");
  const hasDiff = diff.text.startsWith("diff --git ");
  const rest = blocks.slice(hasDiff ? 1 : 0).join("\n\n");
  return { question, facts, diff: hasDiff ? diff : undefined, output: rest ? headed(rest) : undefined };
}
