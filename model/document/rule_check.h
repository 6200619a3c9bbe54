#pragma once

#include "model/document/analysis.h"
#include "model/document/document.h"
#include "model/inspect/check.h"

namespace moduscope {

struct RuleRequest {
    Snapshot network;
    /// Both are selectors, as they were typed. An empty scope is the whole model.
    QString scope;
    QString predicate;
};

/// Tests a predicate on all modules in a scope, and again after every edit.
class RuleCheck : public Analysis<RuleRequest, CheckResult> {
    Q_OBJECT
public:
    RuleCheck(Document& document, Jobs& jobs);

    void setRule(const QString& scope, const QString& predicate);

private:
    Document& m_document;
};

} // namespace moduscope
