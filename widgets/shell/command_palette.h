#pragma once

#include <QFrame>
#include <QPointer>
#include <vector>

class QLineEdit;
class QMenuBar;
class QTreeWidget;

namespace moduscope {

class Document;
class ModuleSelection;

/// Finds any command, panel or module by a few of its letters. It lies over its parent.
class CommandPalette : public QFrame {
    Q_OBJECT
public:
    /// `panels` has an action that shows each. They are offered beside those of the menus.
    CommandPalette(const Document& document, ModuleSelection& selection, const QMenuBar& menus,
                   QList<QAction*> panels, QWidget* parent);

    void open();

signals:
    void moduleChosen();

protected:
    bool eventFilter(QObject* watched, QEvent* event) override;
    void paintEvent(QPaintEvent* event) override;

private:
    struct Entry {
        QString text;
        /// Where it is in the menus, or a module's type.
        QString place;
        /// Null for a module.
        QAction* action = nullptr;
        /// The lower, the better it matches.
        int rank = 0;
    };

    std::vector<Entry> entriesFor(const QString& query) const;
    void list();
    void run(int row);
    void dismiss();

    const Document& m_document;
    ModuleSelection& m_selection;
    const QMenuBar& m_menus;
    QList<QAction*> m_panels;
    QLineEdit* m_query;
    QTreeWidget* m_list;
    std::vector<Entry> m_entries;
    QPointer<QWidget> m_formerFocus;
};

} // namespace moduscope
