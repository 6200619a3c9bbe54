#include "widgets/shell/recent_files.h"

#include "model/document/convert.h"
#include "model/document/workspace.h"
#include "widgets/common/icons.h"
#include "widgets/common/plain_text.h"
#include "widgets/common/settings.h"
#include "widgets/common/tables.h"

#include <QDir>
#include <QLabel>
#include <QListWidget>
#include <QMenu>

namespace moduscope {
namespace {

constexpr const char* key = "recent";
constexpr int mostFiles = 9;
constexpr int mostRows = 6;

/// Newest first. They are not looked for, as a file server may be slow or away for a while.
QStringList paths()
{
    return settings().value(key).toStringList();
}

QString captionOf(const QString& path, const QFontMetrics& font)
{
    QString folder = QFileInfo(path).path();
    if (const QString home = QDir::homePath(); folder == home || folder.startsWith(home + '/'))
        folder.replace(0, home.size(), "~");
    return RecentFiles::tr("%1  in  %2")
        .arg(toQt(displayName(toPath(path))),
             font.elidedText(folder, Qt::ElideMiddle, 50 * font.averageCharWidth()));
}

} // namespace

RecentFiles::RecentFiles(Workspace& workspace, QObject* parent)
    : QObject(parent)
{
    connect(&workspace.project, &ProjectKeeper::used, this, &RecentFiles::add);
    connect(&workspace.document, &Document::opened, this, [this, &workspace] {
        // Only then is it known whether the model came with a project.
        workspace.document.afterEdits([this, &workspace] {
            if (workspace.project.path().isEmpty() && !workspace.showsTemporaryModel())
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
                                + captionOf(all[index], menu->fontMetrics()).replace('&', "&&"),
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
    const QStringList all = paths();
    if (all.isEmpty()) {
        QLabel* none = plainLabel(tr("The models and projects that you open are listed here."));
        none->setForegroundRole(QPalette::PlaceholderText);
        return none;
    }
    auto* list = new QListWidget;
    list->setObjectName("recentFiles");
    list->setAccessibleName(tr("Recent files"));
    list->setTextElideMode(Qt::ElideMiddle);
    list->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    const int rowHeight = list->fontMetrics().height() + 10;
    list->setFixedHeight(mostRows * rowHeight + 2 * list->frameWidth());
    for (const QString& path : all) {
        auto* item =
            new QListWidgetItem(icon("file-earmark"), captionOf(path, list->fontMetrics()), list);
        item->setSizeHint({0, rowHeight});
        item->setToolTip(plainToolTip(path));
    }
    const auto open = [this, list, all] {
        if (list->currentRow() >= 0)
            emit chosen(all[list->currentRow()]);
    };
    connect(list, &QListWidget::clicked, this, open);
    onEnter(*list, open);
    return list;
}

} // namespace moduscope
