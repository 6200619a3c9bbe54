#include "widgets/shell/start_page.h"

#include "widgets/common/commands.h"
#include "widgets/common/fields.h"
#include "widgets/common/icons.h"
#include "widgets/common/plain_text.h"
#include "widgets/shell/recent_files.h"

#include <QApplication>
#include <QBoxLayout>
#include <QLabel>
#include <QLineEdit>
#include <QPainter>
#include <QPushButton>

namespace moduscope {

namespace {

class DropZone : public QWidget {
protected:
    void paintEvent(QPaintEvent* /*event*/) override
    {
        QPainter painter(this);
        painter.setRenderHint(QPainter::Antialiasing);
        painter.setPen(QPen(palette().dark(), 1, Qt::DashLine));
        painter.setBrush(palette().base());
        painter.drawRoundedRect(QRectF(rect()).adjusted(0.5, 0.5, -0.5, -0.5), 10, 10);
    }
};

QLabel* dimmed(const QString& text)
{
    QLabel* label = plainLabel(text);
    label->setForegroundRole(QPalette::PlaceholderText);
    return label;
}

} // namespace

StartPage::StartPage(const Commands& commands, QAction& demo, RecentFiles& recent)
{
    const int line = fontMetrics().height();
    auto* names = new QVBoxLayout;
    names->setSpacing(0);
    names->addWidget(headingLabel("Moduscope", 2));
    names->addWidget(dimmed(tr("Explore a PyTorch model, freeze it, and review its mistakes.")));
    auto* title = new QHBoxLayout;
    title->setSpacing(line);
    title->addWidget(new IconView(
        7 * line / 2,
        QApplication::windowIcon().isNull() ? icon("diagram-3") : QApplication::windowIcon()));
    title->addLayout(names, 1);

    auto* page = new QWidget;
    page->setMaximumWidth(54 * line);
    auto* column = new QVBoxLayout(page);
    column->setSpacing(3 * line / 2);
    column->addLayout(title);
    column->addWidget(createDropZone(commands));
    auto* lower = new QHBoxLayout;
    lower->setSpacing(2 * line);
    lower->addLayout(createChoices(commands, demo), 1);
    auto* files = new QVBoxLayout;
    files->setSpacing(line / 3);
    files->addWidget(headingLabel(tr("Recent")));
    files->addWidget(recent.createList());
    files->addStretch();
    lower->addLayout(files, 1);
    column->addLayout(lower);

    auto* layout = new QGridLayout(this);
    layout->addWidget(page, 1, 1);
    layout->setRowStretch(0, 2);
    layout->setRowStretch(2, 3);
    for (const int side : {0, 2})
        layout->setColumnStretch(side, 1);
    layout->setColumnStretch(1, 100);
}

QWidget* StartPage::createDropZone(const Commands& commands)
{
    const int line = fontMetrics().height();
    QPushButton* open = buttonFor(*commands.open);
    open->setProperty("primary", true);
    setFocusProxy(open);
    QLabel* kinds =
        hintLabel(tr("A checkpoint, a Hugging Face folder, an adapter, or a torch.export or "
                     "TorchScript file.\nYou can drop its data with it."));
    kinds->setMargin(0);

    auto* zone = new DropZone;
    auto* layout = new QVBoxLayout(zone);
    layout->setContentsMargins(line, 3 * line / 2, line, 3 * line / 2);
    layout->setSpacing(2 * line / 3);
    layout->addWidget(new IconView(2 * line, icon("file-earmark-arrow-down", QPalette::Link)), 0,
                      Qt::AlignHCenter);
    layout->addWidget(headingLabel(tr("Drop a model or a project here"), 1.25), 0,
                      Qt::AlignHCenter);
    layout->addWidget(kinds);
    layout->addWidget(open, 0, Qt::AlignHCenter);
    return zone;
}

QLayout* StartPage::createChoices(const Commands& commands, QAction& demo)
{
    QLineEdit* name = newField("modelName", "timm:resnet18.a1_in1k");
    name->setAccessibleName(tr("A model by name"));
    QPushButton* import = newButton("importByName", tr("Import…"));
    import->setAutoDefault(true);
    connect(name, &QLineEdit::returnPressed, import, &QPushButton::click);
    connect(import, &QPushButton::clicked, this,
            [this, name] { emit nameEntered(name->text().trimmed()); });
    auto* byName = new QHBoxLayout;
    byName->addWidget(name, 1);
    byName->addWidget(import);

    auto* others = new QHBoxLayout;
    others->addWidget(buttonFor(demo));
    others->addWidget(buttonFor(*commands.openPredictions));
    others->addStretch();

    auto* layout = new QVBoxLayout;
    layout->setSpacing(fontMetrics().height() / 3);
    layout->addWidget(headingLabel(tr("A model by name")));
    layout->addWidget(dimmed(tr("From timm, torchvision or Hugging Face")));
    layout->addLayout(byName);
    layout->addSpacing(fontMetrics().height());
    layout->addWidget(headingLabel(tr("Without a model")));
    layout->addWidget(dimmed(tr("A small ResNet with its data, or a table of your predictions")));
    layout->addLayout(others);
    layout->addStretch();
    return layout;
}

} // namespace moduscope
