#include "widgets/shell/offer_bars.h"

#include "model/document/workspace.h"
#include "widgets/shell/offer_bar.h"

#include <QLocale>
#include <QPushButton>

namespace moduscope {

QWidget* createRecoveryBar(Workspace& workspace,
                           const std::function<void(const std::function<void()>&)>& confirm)
{
    Recovery& recovery = workspace.recovery;
    auto* bar = new OfferBar("recoveryBar");
    QObject::connect(bar->addButton("restoreWork", OfferBar::tr("Restore")), &QPushButton::clicked,
                     bar, [&recovery, confirm] {
                         confirm([&recovery] {
                             if (recovery.offer() != nullptr)
                                 recovery.accept();
                         });
                     });
    QObject::connect(bar->addButton("restoreLater", OfferBar::tr("Later"),
                                    OfferBar::tr("Ask again at the next start")),
                     &QPushButton::clicked, bar, &QWidget::hide);
    QObject::connect(bar->addButton("discardWork", OfferBar::tr("Discard"),
                                    OfferBar::tr("Delete these changes for good")),
                     &QPushButton::clicked, &recovery, &Recovery::discard);
    QObject::connect(&recovery, &Recovery::changed, bar, [&recovery, bar] {
        const Recovery::Offer* offer = recovery.offer();
        bar->setText(
            offer == nullptr
                ? QString()
                : OfferBar::tr("A window ended with unsaved changes to %1. They were "
                               "autosaved on %2.")
                      .arg(offer->contents, QLocale().toString(offer->time, "d MMMM 'at' HH:mm")));
    });
    return bar;
}

QWidget* createSourceBar(Workspace& workspace, const std::function<void()>& reloadModel)
{
    SourceWatcher& watcher = workspace.source;
    auto* bar = new OfferBar("sourceBar");
    QPushButton* reload = bar->addButton("reloadModel", OfferBar::tr("Reload"),
                                         OfferBar::tr("Apply the edits to the file as it is now"));
    QObject::connect(reload, &QPushButton::clicked, bar, reloadModel);
    QObject::connect(bar->addButton("ignoreChange", OfferBar::tr("Dismiss")), &QPushButton::clicked,
                     bar, &QWidget::hide);
    QObject::connect(&watcher, &SourceWatcher::changed, bar, [&watcher, bar, reload] {
        bar->setText(watcher.news());
        reload->setVisible(watcher.canReload());
    });
    return bar;
}

} // namespace moduscope
