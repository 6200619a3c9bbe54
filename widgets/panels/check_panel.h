#pragma once

#include "model/document/jobs.h"
#include "model/inspect/check.h"

#include <QWidget>

class QLabel;
class QLineEdit;
class QTableView;

namespace moduscope {

class Banner;
class TextTableModel;
class Workspace;

/// Tests a predicate on all modules in a scope, again after every edit. An offender leads to its
/// row.
class CheckPanel : public QWidget {
    Q_OBJECT
public:
    explicit CheckPanel(Workspace& workspace, QWidget* parent = nullptr);

protected:
    void showEvent(QShowEvent* event) override;

private:
    void start();
    void present(const Network& network, const Outcome<CheckResult>& outcome);
    void jumpTo(int row);

    Workspace& m_workspace;
    QLineEdit* m_scope;
    QLineEdit* m_predicate;
    QLabel* m_verdict;
    Banner* m_banner;
    TextTableModel* m_rows;
    QTableView* m_table;
    QLabel* m_hint;
    NewestJob m_job;
    Strings m_offenders;
};

} // namespace moduscope
