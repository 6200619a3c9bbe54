#include "tests/qt/drivers/window_driver.h"
#include "widgets/shell/manual_window.h"
#include "widgets/shell/panel_registry.h"

#include <QtWidgets>

namespace moduscope::test {
namespace {

void forEachFormat(const QTextBrowser& browser,
                   const std::function<void(const QTextCharFormat&)>& look)
{
    for (QTextBlock block = browser.document()->begin(); block.isValid(); block = block.next()) {
        for (const QTextLayout::FormatRange& range : block.textFormats())
            look(range.format);
    }
}

QString firstLineInView(const QTextBrowser& browser)
{
    return browser.cursorForPosition({0, browser.fontMetrics().height()}).block().text();
}

} // namespace

class ManualTest : public QObject {
    Q_OBJECT
private slots:
    void f1OpensThePageOfThePanel()
    {
        WindowDriver ui;
        ui.drop({fixture("named.pt2")});
        ui.showPanel("Probes");
        ui.press(Qt::Key_F1);
        auto& browser = ui.find<QTextBrowser>("manual");
        QCOMPARE(firstLineInView(browser), "Probes");
        QTest::keyClick(&browser, Qt::Key_Tab); // to the first link in view
        QTest::keyClick(&browser, Qt::Key_Return);
        QVERIFY(firstLineInView(browser) != "Probes");
        ui.click("manualBack");
        QCOMPARE(firstLineInView(browser), "Probes");
        ui.click("manualContents");
        QCOMPARE(firstLineInView(browser), "Manual");
    }

    void everyLinkLeadsSomewhereAndEveryPageIsReached()
    {
        ManualWindow manual(nullptr);
        manual.showPage(ManualWindow::contents);
        auto& browser = *manual.findChild<QTextBrowser*>();
        QList<QUrl> links = {browser.source()};
        for (const PanelType& panel : allPanels())
            links.append(QUrl("qrc:/manual/docs/reference/panels.md#"
                              + panel.title.toLower().replace(' ', '-')));
        QSet<QString> reached;
        QStringList broken;
        for (qsizetype next = 0; next < links.size(); ++next) {
            const QUrl page = links[next];
            browser.setSource(page);
            reached.insert(':' + page.path());
            bool isThere = !page.hasFragment() && QFile::exists(':' + page.path());
            forEachFormat(browser, [&](const QTextCharFormat& format) {
                isThere |= format.anchorNames().contains(page.fragment());
                if (format.isImageFormat())
                    reached.insert(':' + page.resolved(format.toImageFormat().name()).path());
                const QUrl link = page.resolved(format.anchorHref());
                if (!format.anchorHref().isEmpty() && link.scheme() == "qrc"
                    && !links.contains(link))
                    links.append(link);
            });
            if (!isThere)
                broken.append(page.toString());
        }
        QCOMPARE(broken.join(' '), "");
        QSet<QString> stored;
        for (QDirIterator files(":/manual", QDir::Files, QDirIterator::Subdirectories);
             files.hasNext();)
            stored.insert(files.next());
        QCOMPARE(((stored - reached) + (reached - stored)).values().join(' '), "");
    }
};

const bool manualRegistered = registerSuite<ManualTest>("manual");

} // namespace moduscope::test

#include "manual_test.moc"
