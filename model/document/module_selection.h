#pragma once

#include "model/document/document.h"
#include "model/document/module_matches.h"

#include <QStringList>

namespace moduscope {

/// What the user is pointing at: the selected modules, the current one among them, and the filter
/// that they were picked under. All paths are in the open network.
class ModuleSelection : public QObject {
    Q_OBJECT
public:
    explicit ModuleSelection(Document& document);

    const QStringList& paths() const { return m_paths; }
    /// The node that the panels describe. It need not be selected.
    const QString& current() const { return m_current; }
    /// The name of a tensor that was chosen since, if any.
    const std::string& tensor() const { return m_tensor; }
    /// What an edit should apply to: the selected modules, else the filter, else the whole model.
    QString selector() const;

    /// As a click does, or with `extends` a Ctrl+click. A node that an edit has removed gives way
    /// to its nearest ancestor, and a filter that hides the node is cleared.
    void choose(const QString& path, bool extends = false);
    void select(const QStringList& paths, const QString& current);
    /// With its module, unless that lies within the current one and `keepsModule`.
    void chooseTensor(const std::string& name, bool keepsModule = false);
    /// The outermost matches of the filter. False if there are none, or too many.
    bool selectMatches();
    /// Freezes or unfreezes a module, or if that is selected, the whole selection.
    void setTrainable(const QString& path, bool trainable);

    const QString& filter() const { return m_filter; }
    /// A filter empties the selection, which would otherwise take the edit meant for the matches.
    void setFilter(const QString& text);
    bool showsReshapes() const { return m_showsReshapes; }
    void setShowsReshapes(bool shows);
    const ModuleMatches& matches() const { return m_matches; }

signals:
    void currentChanged();
    /// paths(), current() or tensor() has changed.
    void changed();
    /// The user has changed the filter or what it shows. Edits change the matches without it.
    void filterChanged();

private:
    void followEdit();
    /// Also deselects what can no longer be selected.
    void match();
    bool isSelectable(const QString& path) const;
    QString presentAncestor(const QString& path) const;
    QStringList matchRoots() const;

    Document& m_document;
    /// What the matches are of.
    Snapshot m_network;
    QStringList m_paths;
    QString m_current;
    std::string m_tensor;
    QString m_filter;
    bool m_showsReshapes = false;
    ModuleMatches m_matches;
};

} // namespace moduscope
