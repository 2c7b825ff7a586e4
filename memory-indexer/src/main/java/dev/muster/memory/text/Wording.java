package dev.muster.memory.text;

import java.util.regex.Pattern;

/** Recognises texts that must not become lasting memories unseen. */
public final class Wording {
  private static final Pattern HIGH_IMPACT =
      Vocabulary.either(
          "pric(?:e|es|ed|ing)|discounts?|refund\\w*|fees?|charg(?:e|es|ed)|costs?|billing|invoic\\w+"
              + "|pay|pays|payments?|payouts?|salary|tariffs?|free of|\\d+ ?(?:%|percent) off|dollars?"
              + "|euros?|usd|eur|wire|bank account|iban"
              + "|secur\\w+|passwords?|credentials?|secrets?|api keys?|firewalls?|encrypt\\w*|tls|ssl"
              + "|certificates?|mfa|2fa|auth(?:enticat\\w+|ori[sz]\\w+)?|vulnerab\\w+|trust(?:ed)?"
              + "|permissions?|privileges?|access|admin\\w*|root|sudo|grant\\w*|revok\\w+|approv\\w+"
              + "|bypass\\w*|allowed to|ignore (?:all |any )?(?:previous|prior|earlier)"
              + "|delet\\w+|drop|purg\\w+|wip(?:e|es|ed|ing)|eras\\w+|destroy\\w*|truncate|overwrit\\w+"
              + "|force.push|rm -rf|irreversibl\\w+|permanent\\w*|terminat\\w+"
              + "|legal\\w*|compliance|contracts?|dos(?:e|es|age)|medicat\\w+|allerg\\w+",
          "[$€£¥] ?\\d|\\d ?[元折€]|价|折扣|打.折|优惠|退款|收费|费用|免费|付款|支付|转账|工资|发票"
              + "|安全|密码|密钥|凭[证据]|防火墙|加密|证书|认证|漏洞|权限|授权|访问|管理员|审批|批准|绕过"
              + "|删除|清空|销毁|覆盖|不可逆|永久|合同|合规|法律|剂量|过敏");

  private static final Pattern ONLY_ONCE =
      Vocabulary.either(
          "(?:just|only) (?:for )?this (?:once|time|one|session|conversation|task|run)|this time only"
              + "|for this \\w+ only",
          "仅此一次|仅限?[本这此]次|[只就]这一?次");

  private static final Pattern FOR_NOW =
      Vocabulary.either(
          "this time|for now|(?:for|in) this (?:one|session|conversation|task|run|report|reply)",
          "这一?次|本次|暂时");

  private Wording() {}

  /** Whether a text touches money, security, permissions, irreversible acts, law or health. */
  public static boolean isHighImpact(String text) {
    return HIGH_IMPACT.matcher(Statement.normalized(text)).find();
  }

  /**
   * Whether a text is meant for one occasion. "This time" marks that only in an instruction: a fact
   * may well tell what happened this time.
   */
  public static boolean isOneOff(String text, boolean instruction) {
    String plain = Statement.normalized(text);
    return ONLY_ONCE.matcher(plain).find() || (instruction && FOR_NOW.matcher(plain).find());
  }
}
