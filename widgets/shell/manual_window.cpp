#include "widgets/shell/manual_window.h"

#include "widgets/common/fields.h"

#include <QPushButton>
#include <QRegularExpression>
#include <QScreen>
#include <QTextBlock>
#include <QTextBrowser>
#include <QTextTable>
#include <QVBoxLayout>

namespace moduscope {
namespace {

/// The name that GitHub gives a heading, and so the one that the pages link to.
QString anchorOf(const QString& heading)
{
    static const QRegularExpression punctuation("[^\\w -]");
    return heading.toLower().remove(punctuation).replace(' ', '-');
}

/// Qt's Markdown has no anchors, and leaves no room above headings or within cells.
void polish(QTextDocument& page, int lineHeight)
{
    for (QTextBlock block = page.begin(); block.isValid(); block = block.next()) {
        if (block.blockFormat().headingLevel() == 0)
            continue;
        QTextCursor cursor(block);
        cursor.movePosition(QTextCursor::EndOfBlock, QTextCursor::KeepAnchor);
        QTextCharFormat anchor;
        anchor.setAnchor(true);
        anchor.setAnchorNames({anchorOf(block.text())});
        cursor.mergeCharFormat(anchor);
        QTextBlockFormat room;
        room.setTopMargin(lineHeight);
        room.setBottomMargin(lineHeight / 2.0);
        cursor.mergeBlockFormat(room);
    }
    for (QTextFrame* frame : page.rootFrame()->childFrames()) {
        if (auto* table = qobject_cast<QTextTable*>(frame)) {
            QTextTableFormat format = table->format();
            format.setBorderCollapse(true);
            format.setCellPadding(lineHeight / 4.0);
            table->setFormat(format);
        }
    }
}

class PageBrowser : public QTextBrowser {
public:
    PageBrowser()
    {
        setOpenExternalLinks(true);
        document()->setDocumentMargin(fontMetrics().height());
        connect(this, &QTextBrowser::sourceChanged, this, [this](const QUrl& url) {
            polish(*document(), fontMetrics().height());
            goToHeading(url.fragment());
        });
    }

    QVariant loadResource(int type, const QUrl& name) override
    {
        QVariant bytes = QTextBrowser::loadResource(type, name);
        if (!bytes.isValid())
            return bytes; // Qt first looks for a new page's pictures beside the old page
        if (type == QTextDocument::ImageResource)
            return fitted(QImage::fromData(bytes.toByteArray()));
        // Qt takes whatever is not Markdown for HTML, but here it is code or a licence.
        if (type == QTextDocument::HtmlResource)
            return "<pre>" + bytes.toString().toHtmlEscaped() + "</pre>";
        return bytes;
    }

private:
    void goToHeading(const QString& anchor)
    {
        for (QTextBlock block = document()->begin(); block.isValid(); block = block.next()) {
            if (block.blockFormat().headingLevel() > 0 && anchorOf(block.text()) == anchor) {
                // Tab goes to the first link after the selection.
                QTextCursor heading(block);
                heading.movePosition(QTextCursor::EndOfBlock, QTextCursor::KeepAnchor);
                setTextCursor(heading);
                scrollToAnchor(anchor);
                return;
            }
        }
    }

    QImage fitted(const QImage& image) const
    {
        const qreal room = width() - 4 * document()->documentMargin();
        QImage scaled =
            image.scaledToWidth(qRound(room * devicePixelRatio()), Qt::SmoothTransformation);
        scaled.setDevicePixelRatio(devicePixelRatio());
        return scaled;
    }
};

} // namespace

ManualWindow::ManualWindow(QWidget* parent)
    : QDialog(parent)
    , m_browser(new PageBrowser)
{
    setWindowTitle(tr("Moduscope's manual"));
    m_browser->setObjectName("manual");
    m_browser->setAccessibleName(tr("Manual"));
    QPushButton* back = newButton("manualBack", tr("&Back"));
    QPushButton* list = newButton("manualContents", tr("&Contents"));
    back->setEnabled(false);
    auto* buttons = new QHBoxLayout;
    for (QPushButton* button : {back, list}) {
        button->setAutoDefault(false); // Enter follows a link
        buttons->addWidget(button);
    }
    buttons->addStretch();
    auto* layout = new QVBoxLayout(this);
    layout->addLayout(buttons);
    layout->addWidget(m_browser);
    resize(QSize(940, 760).boundedTo(screen()->availableSize() * 0.9));

    connect(m_browser, &QTextBrowser::backwardAvailable, back, &QWidget::setEnabled);
    connect(back, &QPushButton::clicked, m_browser, &QTextBrowser::backward);
    connect(list, &QPushButton::clicked, this, [this] { showPage(contents); });
}

void ManualWindow::showPage(const QString& page)
{
    show(); // first, as pictures are fitted to the width
    raise();
    activateWindow();
    m_browser->setSource(QUrl("qrc:/manual/" + page));
    m_browser->setFocus();
}

} // namespace moduscope
