#pragma once

#include "model/document/jobs.h"
#include "model/inspect/check.h"

#include <QWidget>

class QLabel;
class QLineEdit;
class QTableView;

namespace moduscope {

class Banner;
class NextStep;
class TextTableModel;
class Document;
class ModuleSelection;
class RuleCheck;

/// Tests a predicate on all modules in a scope, again after every edit. An offender leads to its
/// row.
class CheckPanel : public QWidget {
    Q_OBJECT
public:
    CheckPanel(Document& document, ModuleSelection& selection, RuleCheck& rule);

private:
    void showResult();
    void jumpTo(int row);

    Document& m_document;
    ModuleSelection& m_selection;
    RuleCheck& m_rule;
    QLineEdit* m_scope;
    QLineEdit* m_predicate;
    QLabel* m_verdict;
    Banner* m_banner;
    TextTableModel* m_rows;
    QTableView* m_table;
    NextStep* m_hint;
    QAction* m_example;

    Strings m_offenders;
};

} // namespace moduscope
