#include "widgets/panels/welcome_page.h"

#include "widgets/common/plain_text.h"

#include <QBoxLayout>
#include <QPushButton>

namespace moduscope {

WelcomePage::WelcomePage(QWidget* parent)
    : QWidget(parent)
{
    auto* title = new QLabel(tr("Open a PyTorch model"));
    QFont large = font();
    large.setPointSizeF(large.pointSizeF() * 1.8);
    title->setFont(large);
    auto* open = new QPushButton(tr("Open model…"));
    auto* demo = new QPushButton(tr("Try the demo"));
    demo->setObjectName("tryDemo");
    connect(open, &QPushButton::clicked, this, &WelcomePage::openRequested);
    connect(demo, &QPushButton::clicked, this, &WelcomePage::demoRequested);

    auto* buttons = new QHBoxLayout;
    buttons->addStretch();
    buttons->addWidget(open);
    buttons->addWidget(demo);
    buttons->addStretch();
    auto* layout = new QVBoxLayout(this);
    layout->addStretch(2);
    layout->addWidget(title, 0, Qt::AlignHCenter);
    layout->addWidget(
        hintLabel(tr("Drop a torch.export (.pt2) or TorchScript file here. To make one:\n\n"
                     "torch.export.save(torch.export.export(model.eval(), (x,)), \"model.pt2\")")));
    layout->addLayout(buttons);
    layout->addStretch(3);
}

} // namespace moduscope
