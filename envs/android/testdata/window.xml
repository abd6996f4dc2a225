<?xml version='1.0' encoding='UTF-8' standalone='yes' ?>
<hierarchy rotation="0">
  <node class="android.widget.FrameLayout" package="a.b" enabled="true" bounds="[0,0][1080,2337]">
    <node class="android.widget.LinearLayout" resource-id="android:id/content" enabled="true" bounds="[0,128][1080,2337]">
      <node class="android.widget.EditText" resource-id="a.b:id/name" text="First name" clickable="true" enabled="true" bounds="[0,200][1080,300]" />
      <node class="android.widget.EditText" resource-id="a.b:id/name" text="Ann &amp; Bo" clickable="true" enabled="true" bounds="[0,300][1080,400]" />
      <node class="android.widget.EditText" resource-id="a.b:id/city" text="City" hint="City" clickable="true" enabled="true" bounds="[0,400][1080,500]" />
      <node class="android.widget.EditText" resource-id="a.b:id/city" text="Oslo" hint="City" clickable="true" enabled="true" bounds="[0,500][1080,600]" />
      <node class="androidx.recyclerview.widget.RecyclerView" resource-id="a.b:id/rows" enabled="true" bounds="[0,600][1080,1800]">
        <node class="android.widget.LinearLayout" clickable="true" enabled="true" bounds="[0,600][1080,800]">
          <node class="android.widget.TextView" resource-id="android:id/title" text="Wi-Fi" enabled="true" bounds="[40,640][400,760]" />
          <node class="android.widget.Switch" resource-id="a.b:id/toggle" checkable="true" checked="true" enabled="true" bounds="[900,1900][1040,1800]" />
        </node>
      </node>
      <node class="android.widget.ProgressBar" enabled="true" bounds="[500,1800][580,1880]" />
      <node class="android.widget.FrameLayout" resource-id="a.b:id/design_bottom_sheet" enabled="true" bounds="[0,1900][1080,2337]">
        <node class="android.widget.ImageView" resource-id="a.b:id/close" content-desc="Close" clickable="true" enabled="true" bounds="[960,1920][1060,2020]" />
      </node>
    </node>
  </node>
</hierarchy>
