#include "model/document/rule_check.h"

namespace moduscope {

namespace {

RuleCheck::ResultPtr verdictOn(const RuleRequest& rule, const Progress& /*progress*/)
{
    const std::string scope = rule.scope.trimmed().toStdString();
    return std::make_shared<CheckResult>(check(*rule.network, Selector(scope.empty() ? "." : scope),
                                               Selector(rule.predicate.trimmed().toStdString())));
}

} // namespace

RuleCheck::RuleCheck(Document& document, Jobs& jobs)
    : Analysis(jobs, verdictOn)
    , m_document(document)
{
    const auto again = [this] { setRule(asked().scope, asked().predicate); };
    connect(&document, &Document::opened, this, again);
    connect(&document, &Document::edited, this, again);
}

void RuleCheck::setRule(const QString& scope, const QString& predicate)
{
    RuleRequest rule{m_document.network(), scope, predicate};
    if (predicate.trimmed().isEmpty())
        adopt(std::move(rule), nullptr);
    else
        run(std::move(rule));
}

} // namespace moduscope
