#pragma once

#include "model/document/hook_runner.h"

#include <QWidget>

class QCheckBox;
class QLabel;
class QLineEdit;
class QSpinBox;
class QTableView;

namespace moduscope {

class Banner;
class TextTableModel;
class Document;
class Jobs;
class ModuleSelection;
class Reporter;

/// Pins hooks to nodes, and lists what they keep of the current sample.
class PinsView : public QWidget {
    Q_OBJECT
public:
    PinsView(Document& document, ModuleSelection& selection, HookRunner& pins, Jobs& jobs,
             Reporter& reporter);

    /// The record of the selected row; null if there is none.
    const Record* chosen() const;
    void clearChoice();

signals:
    /// Another row was chosen, or the pins or their records are new.
    void changed();

private:
    QLayout* createPinRow();
    QLayout* createFooter();
    /// Those of the selector, or else the focused node. Throws Error.
    Strings pathsToPin() const;
    void pin();
    void unpin();
    void setHooks(std::vector<Hook> hooks);
    void showRecords();
    void saveAll();

    Document& m_document;
    ModuleSelection& m_selection;
    Jobs& m_jobs;
    Reporter& m_reporter;
    HookRunner& m_hooks;
    /// A name, so that the choice lasts from sample to sample.
    QString m_chosen;
    QLineEdit* m_selector;
    /// By Hook::Role.
    std::vector<QCheckBox*> m_roles;
    Banner* m_notice;
    /// All that is of use only while something is pinned.
    QWidget* m_list;
    TextTableModel* m_records;
    QTableView* m_table;
    QLabel* m_kept;
    QSpinBox* m_budget;
};

} // namespace moduscope
