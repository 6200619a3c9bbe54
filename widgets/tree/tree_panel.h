#pragma once

#include "widgets/tree/module_filter.h"
#include "widgets/tree/module_tree_model.h"

#include <QSet>
#include <QTimer>
#include <QWidget>

class QLabel;
class QLineEdit;

namespace moduscope {

class ModuleTreeView;
class Workspace;

/// The filter box and the module tree. Its current row is the focus of all other panels.
class TreePanel : public QWidget {
    Q_OBJECT
public:
    explicit TreePanel(Workspace& workspace, QWidget* parent = nullptr);

    /// What an edit should apply to: the selected rows, else the filter, else the whole model.
    QString selector() const;
    QStringList selectedPaths() const;
    /// As a click on its row does, or with `extends` a Ctrl+click.
    void choose(const QString& path, bool extends);
    /// As a click on its box does, which on a selected row covers the selection.
    void setTrainable(const QString& path, bool trainable);
    void setShowReshapes(bool show);
    void focusFilter();
    /// Adds to the tree's context menu.
    void addTreeActions(const QList<QAction*>& actions);

signals:
    void selectionChanged();

private:
    void showNewModel();
    void followEdit();
    void followFocus();
    void applyFilter(const QStringList& selected);
    void revealMatches();
    void select(const QStringList& paths, const QString& current);
    void showShapes();
    void showDraft();
    /// The outermost matches of the filter; none if they are too many to select.
    QStringList matchRoots() const;
    QModelIndex indexOf(const QString& path) const;

    Workspace& m_workspace;
    ModuleTreeModel m_model;
    ModuleFilter m_filter;
    QLineEdit* m_filterBox;
    QLabel* m_filterNote;
    ModuleTreeView* m_view;
    /// Many rows expand at once, and the columns are fitted once after all of them.
    QTimer m_fitSoon;
    /// The rows that are open when there is no filter.
    QSet<QString> m_expanded;
    bool m_showReshapes = false;
    /// Rows come and go for reasons of ours, which must not move the focus.
    bool m_isUpdating = false;
};

} // namespace moduscope
