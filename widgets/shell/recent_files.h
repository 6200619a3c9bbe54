#pragma once

#include <QObject>

class QMenu;
class QWidget;

namespace moduscope {

class Workspace;

/// Notes the models and projects that are opened or saved, and offers them again.
class RecentFiles : public QObject {
    Q_OBJECT
public:
    RecentFiles(Workspace& workspace, QObject* parent);

    QMenu* createMenu(QWidget* parent);
    /// For the start page.
    QWidget* createList();

signals:
    void chosen(const QString& path);

private:
    void add(const QString& path);
};

} // namespace moduscope
