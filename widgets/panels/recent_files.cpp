#include "widgets/panels/recent_files.h"

#include "model/document/convert.h"
#include "model/document/workspace.h"
#include "widgets/common/fields.h"
#include "widgets/common/plain_text.h"
#include "widgets/common/settings.h"

#include <QDir>
#include <QMenu>
#include <QPushButton>
#include <QVBoxLayout>

namespace moduscope {
namespace {

constexpr const char* key = "recent";
constexpr int mostFiles = 9;
constexpr int mostButtons = 5;

/// Newest first. They are not looked for, as a file server may be slow or away for a while.
QStringList paths()
{
    return settings().value(key).toStringList();
}

/// For a menu or a button, where an ampersand would mark a key.
QString captionOf(const QString& path, const QFontMetrics& font)
{
    QString folder = QFileInfo(path).path();
    if (const QString home = QDir::homePath(); folder == home || folder.startsWith(home + '/'))
        folder.replace(0, home.size(), "~");
    return RecentFiles::tr("%1  in  %2")
        .arg(toQt(displayName(toPath(path))),
             font.elidedText(folder, Qt::ElideMiddle, 50 * font.averageCharWidth()))
        .replace('&', "&&");
}

} // namespace

RecentFiles::RecentFiles(Workspace& workspace, QObject* parent)
    : QObject(parent)
{
    connect(&workspace.project, &ProjectKeeper::used, this, &RecentFiles::add);
    connect(&workspace.document, &Document::opened, this, [this, &workspace] {
        // Only then is it known whether the model came with a project.
        workspace.document.afterEdits([this, &workspace] {
            if (workspace.project.path().isEmpty() && !workspace.showsDemo())
                add(fromPath(workspace.document.network()->origin().path));
        });
    });
}

void RecentFiles::add(const QString& path)
{
    QStringList all = paths();
    all.prepend(QDir::cleanPath(QFileInfo(path).absoluteFilePath()));
    all.removeDuplicates();
    settings().setValue(key, all.mid(0, mostFiles));
}

QMenu* RecentFiles::createMenu(QWidget* parent)
{
    auto* menu = new QMenu(tr("Ope&n recent"), parent);
    menu->setObjectName("recentMenu");
    // Filled as it opens, since other windows add to the list too.
    connect(menu, &QMenu::aboutToShow, this, [this, menu] {
        menu->clear();
        const QStringList all = paths();
        for (int index = 0; index < all.size(); ++index) {
            menu->addAction('&' + QString::number(index + 1) + "  "
                                + captionOf(all[index], menu->fontMetrics()),
                            this, [this, path = all[index]] { emit chosen(path); });
        }
        menu->addSeparator();
        menu->addAction(tr("&Clear the list"), this, [] { settings().remove(key); })
            ->setEnabled(!all.isEmpty());
    });
    return menu;
}

QWidget* RecentFiles::createList()
{
    auto* list = new QWidget;
    auto* layout = new QVBoxLayout(list);
    layout->setSpacing(0);
    const QStringList all = paths().mid(0, mostButtons);
    if (!all.isEmpty())
        layout->addWidget(hintLabel(tr("Recent")));
    for (const QString& path : all) {
        QPushButton* button = newButton("recentFile", captionOf(path, list->fontMetrics()));
        button->setFlat(true);
        connect(button, &QPushButton::clicked, this, [this, path] { emit chosen(path); });
        layout->addWidget(button);
    }
    return list;
}

} // namespace moduscope
