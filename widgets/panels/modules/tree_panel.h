#pragma once

#include "widgets/panels/modules/module_filter.h"
#include "widgets/panels/modules/module_tree_model.h"

#include <QSet>
#include <QTimer>
#include <QWidget>

class QLabel;
class QLineEdit;

namespace moduscope {

class ModuleTreeView;
struct Commands;
class Document;
class ModuleSelection;
class Preview;
class StepDraft;
class TimeShares;

/// The filter box and the module tree, which show and change the selection.
class TreePanel : public QWidget {
    Q_OBJECT
public:
    TreePanel(Document& document, ModuleSelection& selection, Preview& preview, StepDraft& draft,
              TimeShares& times, const Commands& commands);

    void focusFilter();

private:
    void showNewModel();
    void unfoldAtFirst();
    void followEdit();
    void followFilter();
    void showMatches();
    void showSelection();
    /// Tells the selection what the user has done in the view.
    void takeSelection();
    void showShapes();
    void showTimes();
    void showDraft();
    /// Whether the tree has heard of the edit that may have moved the selection.
    bool isUpToDate() const;
    QStringList selectedPaths() const;
    QModelIndex indexOf(const QString& key) const;

    Document& m_document;
    ModuleSelection& m_selection;
    Preview& m_preview;
    StepDraft& m_draft;
    TimeShares& m_times;
    ModuleTreeModel m_model;
    ModuleFilter m_filter;
    QLineEdit* m_filterBox;
    QLabel* m_filterNote;
    ModuleTreeView* m_view;
    /// Many rows expand at once, and the columns are fitted once after all of them.
    QTimer m_fitSoon;
    /// The keys of the rows that are open when there is no filter.
    QSet<QString> m_expanded;
    /// The view and the selection are being brought in step, which must not echo.
    bool m_isUpdating = false;
};

} // namespace moduscope
